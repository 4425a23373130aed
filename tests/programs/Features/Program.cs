using System.Reflection.Emit;
using System.Runtime.CompilerServices;

// Usage: Features [ROUNDS]
// One method of each kind whose code is hard to trace back to its source. The tests find a line by
// the comment at its end.
namespace Kinds;

abstract class Animal { public abstract int Legs(int n); }
sealed class Ant : Animal { public override int Legs(int n) => 6 * n; }
sealed class Cat : Animal { public override int Legs(int n) => 4 * n; }

class Box<T>(T[] items) where T : IComparable<T>
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int CountAbove<TKey>(T least, TKey unused)
    {
        int count = 0;
        foreach (T item in items)
            if (item.CompareTo(least) > 0) count++; // generic
        return count;
    }
}

static partial class Program
{
    static int sink;
    static object kept = "";

    static async Task<int> Later(int n)
    {
        await Task.Yield();
        for (int i = 0; i < n; i++) sink += i * 7; // async
        return sink;
    }

    static IEnumerable<int> Squares(int n)
    {
        for (int i = 0; i < n; i++)
            yield return i * i; // iterator
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Func<int, int> Adder(int step) => x => x * 11 + step; // lambda

    static void Inner(int n)
    {
        sink ^= n * 13; // inner
    }

    static void Outer(int n)
    {
        sink += n; // outer
        Inner(n); // calls inner
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Twice(int n)
    {
        Outer(n); // first call
        Outer(n + 1); // second call
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Calls(Animal animal, Func<int, int> change, IComparable<int> other, int[] numbers)
    {
        int legs = animal.Legs(2); // virtual
        legs += change(legs); // delegate
        legs += other.CompareTo(legs); // interface
        kept = new Cat(); // allocation
        return legs + numbers[legs & 1];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Markup(int n) => n + "</script>	=1+1 größe".Length; // markup

    static unsafe void Signatures(int[,] grid, ref long count, byte* raw, delegate*<int, void> call) { }

    static Func<int, int> Generated()
    {
        var method = new DynamicMethod("GeneratedTriple", typeof(int), [typeof(int)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_3);
        il.Emit(OpCodes.Mul);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int, int>>();
    }

    static void Main(string[] args)
    {
        sink += new Box<int>([1, 2, 3]).CountAbove(1, 2L) + new Box<string>(["a"]).CountAbove("b", 1);
        sink += Later(10).Result + Squares(10).Sum() + Generated()(2) + Markup(1) + Directed(3);
        Twice(sink);
        sink += Calls(new Ant(), Adder(1), 5, [1, 2]);

        // Time in the class library's precompiled code, for as long as it is asked for.
        for (int i = args.Length > 0 ? int.Parse(args[0]) : 0; i > 0; i--)
            sink += new Version(1, i).ToString().Length + Enumerable.Range(0, 50).Distinct().Count();
        Console.WriteLine(sink != 0);
    }
}
