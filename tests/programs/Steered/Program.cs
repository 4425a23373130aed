using System.Diagnostics;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

// Usage: Steered SECONDS [THREADS]
// Methods with many kinds of decision. They are called over and over, and the program fails if one
// ever gives another answer than it first did. It prints their sum last.
double seconds = double.Parse(args[0], System.Globalization.CultureInfo.InvariantCulture);
for (int i = 0; i < 20; i++)
    try { Kernels.Uncompilable<int>(); return 4; } catch (TypeLoadException) { }
Kernels.Uncompilable<long>();
Kernels.Crowded(3, 4);
long expected = Round(new Kernels());
var threads = Enumerable.Range(0, args.Length > 1 ? int.Parse(args[1]) : 1).Select(_ => new Thread(() =>
{
    var kernels = new Kernels();
    for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < seconds;)
        if (Round(kernels) != expected) Environment.Exit(3);
})).ToList();
threads.ForEach(thread => thread.Start());
threads.ForEach(thread => thread.Join());
Console.WriteLine($"result={expected}");
return 0;

[MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
static long Round(Kernels k) =>
    k.Operators(k.Numbers, 5, 3) + k.Nested(7, 9) + k.Inlined(11) + k.Guarded() + k.Vectors()
    + k.Words() + Kernels.Generic(k.Numbers) + Kernels.Generic(k.Wide) + k.Throws(0) + k.Throws(2)
    + k.Fixed() + k.Switched() + k.Longest().Length + Kernels.Paths(6);

[StructLayout(LayoutKind.Explicit)]
struct Unloadable
{
    [FieldOffset(0)] public object Reference;
    [FieldOffset(0)] public long Number;
    public Unloadable(object reference, long number) => (Reference, Number) = (reference, number);
}

interface IStep { int Apply(int value); }
sealed class Twice : IStep { public int Apply(int value) => value * 2 + value * value / 7; }
sealed class Less : IStep { public int Apply(int value) => value - value * value / 5; }

sealed class Kernels
{
    static int bias = 3;
    public readonly int[] Numbers = Enumerable.Range(1, 64).Select(i => i * 37 % 101).ToArray();
    public readonly long[] Wide = Enumerable.Range(1, 64).Select(i => i * 1009L).ToArray();
    readonly string[] words = "the quick brown fox jumps over the lazy dog the end".Split(' ');
    // An even mix, so that the profile's favourite type differs from run to run.
    readonly IStep[] steps =
        Enumerable.Range(0, 64).Select(i => i % 2 == 0 ? new Twice() : (IStep)new Less()).ToArray();
    int Scale { get; } = 5;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Keep(long a, long b) => (int)(a ^ (b << 1));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Operators(int[] values, int left, int right)
    {
        long sum = Keep(values[left + 2] * Scale, values[left + 2] * Scale);
        sum += Keep(~(left / right), ~(left / right));
        sum += Keep(-(left % right), -(left % right));
        sum += Keep((left ^ 77) >> right, (left ^ 77) >> right);
        sum += Keep(bias * left, bias * left);
        return sum + Keep((long)(Math.Sqrt(left) * 2.5), (long)(Math.Sqrt(left) * 2.5));
    }

    // Sharing the sum removes the second product. Refuse that, and the product can be shared.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Nested(int a, int b) => Keep((a * b / 3 + a) * 11, 1) + Keep((a * b / 3 + a) * 11, 2);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Mix(int value, int by)
    {
        if (Keep(value / by, 1) < 0) return 0;
        if (Keep(value / by, 2) < 0) return 1;
        return 2;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Inlined(int value)
    {
        Keep(value, 0);
        return Mix(value, Scale);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Guarded()
    {
        long sum = 0;
        for (int i = 1; i < steps.Length; i++)
            sum += steps[i].Apply(Numbers[i] / Scale) + Numbers[i] / Scale * Numbers[i - 1];
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Vectors()
    {
        var sum = Vector128<int>.Zero;
        for (int i = 0; i < Numbers.Length; i += 4)
        {
            var next = Vector128.LoadUnsafe(ref Numbers[i]);
            sum += (next * next + Vector128.Create(9)) ^ (next * next + Vector128.Create(9) >> 2);
        }
        return Vector128.Sum(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Words()
    {
        var counts = new Dictionary<string, int>();
        foreach (string word in words) counts[word] = counts.GetValueOrDefault(word) + word.Length;
        long sum = 0;
        foreach (var pair in counts) sum += pair.Key.AsSpan().IndexOf('e') * pair.Value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Generic<T>(T[] values) where T : INumber<T>
    {
        T sum = T.Zero;
        for (int i = 1; i < values.Length; i++)
            sum += values[i] / values[0] * (values[i] / values[0] + T.Max(values[i - 1], sum) % values[0]);
        return long.CreateTruncating(sum);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Four(int a, int b, int k)
    {
        Keep(a / (b + k), a / (b + k));
        Keep(a % (b + k), a % (b + k));
        Keep(b / (a + k), b / (a + k));
        Keep(b % (a + k), b % (a + k));
    }

    // More candidates than the JIT has room for.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Crowded(int a, int b)
    {
        Four(a, b, 1); Four(a, b, 2); Four(a, b, 3); Four(a, b, 4); Four(a, b, 5);
        Four(a, b, 6); Four(a, b, 7); Four(a, b, 8); Four(a, b, 9); Four(a, b, 10);
    }

    // For int, the runtime throws from within the JIT, each time that it is asked to compile this.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static object Uncompilable<T>() => typeof(T) == typeof(int) ? new Unloadable[1] : null;

    // An optimiser that moved the division would change which count is returned.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Throws(int by)
    {
        int count = 0;
        try
        {
            for (int i = 0; i < Numbers.Length; i++) count += 1 + (i < 60 ? i : Scale / by + Scale / by);
        }
        catch (DivideByZeroException)
        {
            count = -count;
        }
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 12; i++) sum = sum * Scale + i;
        return sum;
    }

    public static int Paths(int steps) => steps < 2 ? 1 : Paths(steps - 1) + Paths(steps - 2);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Axis(int which, int x) => which switch { 0 => x, 1 => x + 5, 2 => x * x, 3 => -x, _ => 1 };

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Switched()
    {
        long sum = 0;
        for (int i = 0; i < 6; i++) sum += Axis(i, Scale);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string Longest()
    {
        string longest = "";
        foreach (string word in words)
            if (word.Length > longest.Length) longest = word;
        return longest;
    }
}
