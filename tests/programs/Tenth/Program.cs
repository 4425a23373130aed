// A flat profile in which Planted.Work has about a tenth of the time, and a tenth of that is lost to
// a harmful inline. bench/bench_flat.py finds the counts that make it so on the machine at hand.
//
//     Tenth run     GRAIN ROWS DIPS STEPS    prints batch_us=TIME for ever
//     Tenth once    GRAIN ROWS DIPS STEPS    does 1,000 batches in silence
//     Tenth measure GRAIN ROWS DIPS STEPS    prints the time of Work, of Work without the inline, and of the rest
//
// A batch calls each method GRAIN times, with that part of the counts.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

int grain = int.Parse(args[1]);
int rows = int.Parse(args[2]) / grain, dips = int.Parse(args[3]) / grain, steps = int.Parse(args[4]) / grain;
while (args[0] == "run")
    Console.WriteLine($"batch_us={Time(() => Rest.All(steps) + Planted.Work(rows, dips)):F1}");

if (args[0] == "once")
{
    for (int i = 0; i < 1000; i++) Time(() => Rest.All(steps) + Planted.Work(rows, dips));
    return;
}

Func<long>[] parts = [() => Planted.Work(rows, dips), () => Planted.Cured(rows, dips), () => Rest.All(steps)];
var times = new List<double[]>();
for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 2;)
    times.Add([.. parts.Select(Time)]);
Console.WriteLine(string.Join(' ', Enumerable.Range(0, 3).Select(
    part => times.Skip(times.Count / 2).Select(time => time[part]).Order().ElementAt(times.Count / 40))));

double Time(Func<long> work)
{
    long start = Stopwatch.GetTimestamp();
    for (int i = 0; i < grain; i++) work();
    return Stopwatch.GetElapsedTime(start).TotalMicroseconds;
}

static class Planted
{
    static readonly int[] Depths = Numbers(1 << 20), Table = Numbers(256);
    static int next;

    static int[] Numbers(int count)
    {
        var random = new Random(1);
        return [.. Enumerable.Range(0, count).Select(_ => random.Next(1000))];
    }

    // Each call reads another part of the data, so that the branch predictor cannot learn it.
    static int Advance(int count) => next = (next + count) % (Depths.Length - count);
    static long Fold(long x) => x ^ (x >> 7);
    static long Mix(long x, int y) => Fold(x * 31 + y);
    static int Lower(int a, int b) => a < b ? a : b;
    [MethodImpl(NoInlining)] static int LowerApart(int a, int b) => a < b ? a : b;

    [MethodImpl(NoInlining)]
    public static long Work(int rows, int dips)
    {
        int[] depths = Depths, table = Table;
        long sum = 0;
        for (int i = 0; i < rows; i++) sum = Mix(sum, table[i & 255] * table[i & 255] + table[(i + 1) & 255]);
        for (int i = Advance(dips), end = i + dips; i < end; i++) sum += Lower(depths[i], depths[i + 1]);
        return sum;
    }

    [MethodImpl(NoInlining)]
    public static long Cured(int rows, int dips)
    {
        int[] depths = Depths, table = Table;
        long sum = 0;
        for (int i = 0; i < rows; i++) sum = Mix(sum, table[i & 255] * table[i & 255] + table[(i + 1) & 255]);
        for (int i = Advance(dips), end = i + dips; i < end; i++) sum += LowerApart(depths[i], depths[i + 1]);
        return sum;
    }
}

static class Rest
{
    [MethodImpl(NoInlining)] static long A(long x, int n) { while (n-- > 0) x = x * 31 + (x >> 3); return x; }
    [MethodImpl(NoInlining)] static long B(long x, int n) { while (n-- > 0) x = x * 37 + (x >> 4); return x; }
    [MethodImpl(NoInlining)] static long C(long x, int n) { while (n-- > 0) x = x * 43 + (x >> 5); return x; }
    [MethodImpl(NoInlining)] static long D(long x, int n) { while (n-- > 0) x = x * 47 + (x >> 6); return x; }
    [MethodImpl(NoInlining)] static long E(long x, int n) { while (n-- > 0) x = x * 53 + (x >> 7); return x; }
    [MethodImpl(NoInlining)] static long F(long x, int n) { while (n-- > 0) x = x * 59 + (x >> 8); return x; }
    [MethodImpl(NoInlining)] static long G(long x, int n) { while (n-- > 0) x = x * 61 + (x >> 9); return x; }
    [MethodImpl(NoInlining)] static long H(long x, int n) { while (n-- > 0) x = x * 67 + (x >> 2); return x; }

    public static long All(int n) => H(G(F(E(D(C(B(A(1, n), n), n), n), n), n), n), n);
}
