using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

// Everyday habits that make the runtime work. Tests find a line by the comment at its end.
static class Habits
{
    static readonly List<int> numbers = Enumerable.Range(0, 4).ToList();
    static readonly int[] many = Enumerable.Range(0, 300).ToArray();
    static readonly object gate = new();
    static object kept;
    static long counter;

    public static long Closure(int i)
    {
        int wanted = i & 3;
        return Find(n => n == wanted); // closure
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Find(Predicate<int> test) { kept = test; return numbers.FindIndex(test); }

    public static long Query(int i) => numbers.Where(n => n > (i & 1)).Select(n => n * 2).Sum(); // query

    public static long Params(int i) => Log("{0} {1}", "a", "b", "c"); // params

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Log(string format, params object[] values) => format.Length + values.Length;

    public static long Joining(int i)
    {
        string text = "";
        for (int n = 0; n < 200; n++) text += "item,"; // joining
        return text.Length;
    }

    public static long Awaiting(int i) => TwiceAsync(i + 100).Result;

    static async Task<long> TwiceAsync(int i) => await ReadAsync(i) + await ReadAsync(i + 1); // awaiting

    static async Task<long> ReadAsync(int i)
    {
        if (i < 0) await Task.Yield();
        return i;
    }

    static readonly IEnumerable<int>[] sequences = [numbers, new HashSet<int>(numbers), new Queue<int>(numbers)];

    public static long Enumerating(int i)
    {
        long sum = 0;
        foreach (int n in sequences[i % 3]) sum += n; // enumerating
        return sum;
    }

    sealed class Order { public long Id; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T[] Fresh<T>() => new T[40]; // generic

    public static long Generic(int i) => Fresh<Order>().Length;

    public static long Growing(int i)
    {
        var list = new List<long>();
        for (int n = 0; n < 2000; n++) list.Add(n); // growing
        return list.Count;
    }

    public static long Large(int i)
    {
        var buffer = new byte[200_000]; // large
        kept = buffer;
        return buffer[i & 1023];
    }

    sealed class Handle { public int Value; ~Handle() { counter += Value; } }

    public static long Finalizing(int i) => new Handle { Value = i }.Value; // finalizing

    static IEnumerable<int> Digits(int n) { for (; n > 0; n /= 1000) yield return n % 1000; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static IEnumerable<int> DigitsOf(int n) => Digits(n); // yielding

    public static long Yielding(int i) { long s = 0; foreach (int d in DigitsOf(i)) s += d; return s; }

    static readonly Func<int, int>[] steps = [x => x + 1, x => x * 3, x => x ^ 5, x => x >> 1];

    public static long Delegates(int i)
    {
        for (int n = 0; n < 100; n++) i = steps[n & 3](i); // delegates
        return i;
    }

    abstract class Shape { public abstract int Sides(); }
    sealed class A : Shape { public override int Sides() => 3; }
    sealed class B : Shape { public override int Sides() => 4; }
    sealed class C : Shape { public override int Sides() => 5; }
    sealed class D : Shape { public override int Sides() => 6; }
    static readonly Random random = new(1);
    static readonly Shape[] shapes = Enumerable.Range(0, 20000)
        .Select(_ => random.Next(4) switch { 0 => new A(), 1 => new B(), 2 => new C(), _ => (Shape)new D() }).ToArray();

    public static long Virtuals(int i)
    {
        long sum = 0;
        foreach (Shape shape in shapes) sum += shape.Sides(); // virtuals
        return sum;
    }

    public static long Locking(int i)
    {
        lock (gate) // locking
        {
            counter += i;
        }
        return 0;
    }

    public static long Holding(int i)
    {
        lock (gate) // holding
        {
            for (int n = 0; n < 300_000; n++) counter = counter * 31 + n;
        }
        return 0;
    }

    sealed class RefusedException(string why) : Exception(why);

    static void Check(int i)
    {
        if (i % 4 == 0) throw new RefusedException($"{i} is refused"); // refusing
    }

    public static long Refusing(int i)
    {
        try { Check(i); return 0; }
        catch (RefusedException e) { return e.Message.Length; }
    }

    static async Task FailAsync(int i) { await Task.Yield(); Check(0); }

    static async Task<long> TryAsync(int i)
    {
        try { await FailAsync(i); return 0; } // rethrowing
        catch (RefusedException) { return 1; }
    }

    public static long Rethrowing(int i) => TryAsync(i).Result;

    public static long Faulting(int i)
    {
        try { return (i % 2 == 0 ? null : many).Length; } // faulting
        catch (NullReferenceException) { return 0; }
    }

    public static long Matching(int i) => new Regex("a+b" + i % 7, RegexOptions.Compiled).IsMatch("aab1") ? 1 : 0; // matching

    public static long Sorting(int i)
    {
        int[] copy = many.Select(n => n * 7919 % 300).ToArray();
        Array.Sort(copy, (a, b) => b - a); // sorting
        return copy[0];
    }

    static int Fib(int n) => n < 2 ? n : Fib(n - 1) + Fib(n - 2); // recursing

    public static long Recursing(int i) => Fib(15);

    public static long Clean(int i)
    {
        long sum = 0;
        foreach (int n in many) sum += n ^ i;
        return sum;
    }

    public static long Words(int i) => string.Join(' ', "the quick brown fox jumps".Split(' ').Select(w => w.ToUpperInvariant())).Length;
}
