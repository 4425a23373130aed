using System.Diagnostics;
using System.Runtime.CompilerServices;

// Usage: Dispatch KIND phases|steady|mixed SECONDS
//        Dispatch KIND orders
// One hot loop for each kind of call that Dynamic PGO guards, and those of Turns.cs. "phases" changes the receiver half
// way, "steady" runs the second receiver alone, and "mixed" uses both all along, the first 70% of the time.
// Orders.cs describes the last.
double seconds = args[1] == "orders" ? 0 : double.Parse(args[2], System.Globalization.CultureInfo.InvariantCulture);
int[] items = new int[900], negatives = [.. items.Select(_ => -1)];
(Func<int> First, Func<int> Second) calls = args[0] switch
{
    "interface" => Both<IRule>(new AddRule(), new FlipRule(), rule => Loops.Interface(rule, items)),
    "abstract" => Both<Step>(new AddStep(), new FlipStep(), step => Loops.Abstract(step, items)),
    "delegate" => Both<Func<int, int>>(x => x + 3, x => x ^ 5, apply => Loops.Delegate(apply, items)),
    "array" => Both(Fill(new AddRule()), Fill(new FlipRule()), rules => Loops.Array(rules)),
    "heavy" => Both<IRule>(new AddRule(), new HeavyRule(), rule => Loops.Interface(rule, items)),
    "inlined" => Both<IRule>(new AddRule(), new FlipRule(), rule => Loops.Inlined(rule, items)),
    "generic" => Both<IRule>(new AddRule(), new FlipRule(), rule => Loops.Generic<string>(rule, items)),
    "async" => Both<IRule>(new AddRule(), new FlipRule(), rule => Loops.Async(rule, items).Result),
    "rounds" => Both<IRule>(new AddRule(), new FlipRule(), rule => Loops.Rounds(rule, items.Length)),
    "branch" => Both(items, negatives, some => Loops.Branch(some)),
    "rare" => Both(items, negatives, some => Loops.Rare(some)),
    "modes" => Both(items, negatives, some => Loops.Modes(some)),
    "nested" => Both(items, negatives, some => Loops.Nested(some)),
    "costly" => Both(items, negatives, some => Loops.Costly(some)),
    _ => throw new ArgumentException($"no kind named {args[0]}"),
};
Tiers.Method = args[0] switch { "heavy" => "Interface", "async" => "MoveNext", _ => char.ToUpperInvariant(args[0][0]) + args[0][1..] };
int turn = 0;
long result = args[1] switch
{
    "phases" => Repeat(calls.First, seconds / 2) + Repeat(calls.Second, seconds / 2),
    "steady" => Repeat(calls.Second, seconds),
    "mixed" => Repeat(() => turn++ % 10 < 7 ? calls.First() : calls.Second(), seconds),
    "orders" => Orders.Run(calls.First, calls.Second, items),
    _ => throw new ArgumentException($"no schedule named {args[1]}"),
};
Console.WriteLine($"result={result}");

static IRule[] Fill(IRule rule) => Enumerable.Repeat(rule, 900).ToArray();

static (Func<int>, Func<int>) Both<T>(T first, T second, Func<T, int> loop) => (() => loop(first), () => loop(second));

// Lengths are CPU time, counted once the loop is optimised, so a busy machine changes nothing.
static long Repeat(Func<int> call, double seconds)
{
    using var self = Process.GetCurrentProcess();
    long result = 0;
    if (!Tiers.IsOptimised)
        using (new Tiers()) Tiers.AwaitOptimised(() => result = call());
    for (var end = self.TotalProcessorTime + TimeSpan.FromSeconds(seconds); self.TotalProcessorTime < end; self.Refresh())
        for (long until = Environment.TickCount64 + 100; Environment.TickCount64 < until;)
            for (int i = 0; i < 1000; i++) result = call();
    return result;
}

interface IRule { int Apply(int x); }
sealed class AddRule : IRule { public int Apply(int x) => x + 3; }
sealed class FlipRule : IRule { public int Apply(int x) => x ^ 5; }

sealed class HeavyRule : IRule
{
    public int Apply(int x)
    {
        for (int i = 0; i < 8; i++) x = x * 31 + (x >> 3) + i;
        return x;
    }
}

abstract class Step { public abstract int Apply(int x); }
sealed class AddStep : Step { public override int Apply(int x) => x + 3; }
sealed class FlipStep : Step { public override int Apply(int x) => x ^ 5; }

static partial class Loops
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Interface(IRule rule, int[] items)
    {
        int sum = 0;
        for (int i = 0; i < items.Length; i++) sum += rule.Apply(items[i]);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Abstract(Step step, int[] items)
    {
        int sum = 0;
        for (int i = 0; i < items.Length; i++) sum += step.Apply(items[i]);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Delegate(Func<int, int> apply, int[] items)
    {
        int sum = 0;
        for (int i = 0; i < items.Length; i++) sum += apply(items[i]);
        return sum;
    }

    // The guard is made from Apply's profile, and ends up in Inlined's code.
    static int Apply(IRule rule, int item) => rule.Apply(item);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Inlined(IRule rule, int[] items)
    {
        int sum = 0;
        foreach (int item in items) sum += Apply(rule, item);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Generic<T>(IRule rule, int[] items)
    {
        int sum = 0;
        foreach (int item in items) sum += rule.Apply(item);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Rounds(IRule rule, long rounds)
    {
        int sum = 0;
        for (long i = 0; i < rounds; i++) sum += rule.Apply((int)i);
        return sum;
    }

    public static async ValueTask<int> Async(IRule rule, int[] items)
    {
        await Task.CompletedTask;
        int sum = 0;
        foreach (int item in items) sum += rule.Apply(item);
        return sum;
    }

    // The receiver changes with each element, so the guard cannot leave the loop.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Array(IRule[] rules)
    {
        int sum = 0;
        for (int i = 0; i < rules.Length; i++) sum += rules[i].Apply(i);
        return sum;
    }
}
