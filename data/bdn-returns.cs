// Appended to BenchmarkDotNet's generated program (src/bdn/source.c). When a variant's behaviour is
// checked, this takes the engine's place: it calls the benchmark without end, and prints what every
// Nth call returned. N is the same in every process.
namespace Jitscope
{
    using System;
    using System.Collections;
    using System.Globalization;
    using System.Reflection;
    using System.Text;

    static class Returns
    {
        const BindingFlags Own =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        const int MostDepth = 4, MostParts = 100000, ShownLength = 40;
        static object returned;
        static int parts;

        // The second is for what cannot be boxed: nothing, a span or a pointer.
        public static void Keep<T>(Func<T> call) { returned = call(); }
        public static void Keep(Action call) { call(); }

        // The disassembler's entry calls the benchmark with its arguments when it is given an 11: in a
        // field until 0.15, and as a parameter since. Reflection cannot call one that returns a span.
        public static void Watch(object benchmark, string variable, string strideVariable)
        {
            if (Environment.GetEnvironmentVariable(variable) == null) return;
            MethodInfo entry = Find(benchmark, "ForDisassemblyDiagnoser");
            if (entry == null || entry.ReturnType.IsByRefLike) return;
            benchmark.GetType().GetField("NotEleven")?.SetValue(benchmark, 11);
            object[] arguments = entry.GetParameters().Length > 0 ? new object[] { 11 } : null;
            int stride = int.Parse(Environment.GetEnvironmentVariable(strideVariable) ?? "1");
            Action before = Step(benchmark, "IterationSetup"), after = Step(benchmark, "IterationCleanup");
            for (Step(benchmark, "GlobalSetup")(); ; after())
            {
                object value = null;
                before();
                for (int i = 0; i < stride; i++) value = Await(entry.Invoke(benchmark, arguments) ?? returned);
                var text = new StringBuilder();
                parts = 0;
                Describe(text, value, 0);
                Console.WriteLine("the benchmark returned " + Shorten(text.ToString()));
            }
        }

        static MethodInfo Find(object benchmark, string name) =>
            Array.Find(benchmark.GetType().GetMethods(Own), method => method.Name.Trim('_') == name);

        static Action Step(object benchmark, string name)
        {
            FieldInfo field = benchmark.GetType().GetField(name + "Action", Own | BindingFlags.IgnoreCase);
            MethodInfo method = Find(benchmark, name);
            return (Action)field?.GetValue(benchmark) ?? (() => Await(method.Invoke(benchmark, null)));
        }

        static object Await(object value)
        {
            if (value?.GetType().Namespace == "System.Threading.Tasks")
                value = value.GetType().GetMethod("AsTask")?.Invoke(value, null) ?? value;
            if (!(value is System.Threading.Tasks.Task task)) return value;
            task.GetAwaiter().GetResult();
            return task.GetType().GetProperty("Result")?.GetValue(task);
        }

        static void Describe(StringBuilder text, object value, int depth)
        {
            if (value == null || depth > MostDepth || ++parts > MostParts || value is Delegate ||
                value is MemberInfo || value is Pointer || value is IntPtr || value is UIntPtr)
                return;
            if (value is IConvertible plain)
                text.Append(plain.ToString(CultureInfo.InvariantCulture)).Append(' ');
            else if (value is Array array)
                for (IEnumerator each = array.GetEnumerator(); parts <= MostParts && each.MoveNext();)
                    Describe(text, each.Current, depth + 1);
            else
                for (Type type = value.GetType(); type != null; type = type.BaseType)
                    foreach (FieldInfo field in type.GetFields(Own))
                        Describe(text, field.GetValue(value), depth + 1);
        }

        static string Shorten(string text)
        {
            uint hash = 0;
            foreach (char each in text) hash = unchecked(hash * 16777619 + each);
            string start = text.Substring(0, Math.Min(text.Length, ShownLength));
            return "#" + hash + ": " + start.Replace('\n', ' ').TrimEnd();
        }
    }
}
