using System.Runtime.CompilerServices;

// Hot code that costs the same in every build. Shuffled renames and renumbers it, extracts a method
// from it, and changes what is inlined.
static class Bystanders
{
#if SHUFFLED
    public static int Added(int[] values) => values.Sum(value => Twice(value)) + values.Max(value => -value);
    static int Twice(int value) { return Local(); int Local() => value * 2; }
#endif

    public static long Run(int[] values)
    {
        long sum = Queries.Apply(values, all => { long s = 0; for (int i = 0; i < 1000; i++) s = s * 7 + i; return s; });
        sum += Queries.Apply(values, all => { long s = 0; for (int i = 0; i < 2000; i++) s = s * 11 + i; return s; });
#if SHUFFLED
        return sum + Local() + Steps().Sum() + Renamed(sum) + Rounds(sum);
#else
        return sum + Local() + Steps().Sum() + Original(sum) + Rounds(sum);
#endif

        [MethodImpl(MethodImplOptions.NoInlining)]
        static long Local() { long s = 0; for (int i = 0; i < 1500; i++) s = s * 13 + i; return s; }
    }

    static IEnumerable<long> Steps()
    {
        long s = 0;
        for (int i = 0; i < 1500; i++)
            s = s * 23 + i;
        yield return s & 0xffff;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if SHUFFLED
    static long Renamed(long s)
#else
    static long Original(long s)
#endif
    {
        for (int i = 0; i < 1500; i++)
            s = s * 29 + i;
        return s;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Rounds(long s)
    {
        for (int i = 0; i < 100; i++)
            s = Mix(s);
        return s;
    }

    // One long chain, which hides the price of a call.
#if SHUFFLED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Mix(long s)
    {
        s *= s | 1; s *= s | 3; s *= s | 5; s *= s | 7; s *= s | 9; s *= s | 11; s *= s | 13;
        s *= s | 1; s *= s | 3; s *= s | 5; s *= s | 7; s *= s | 9; s *= s | 11; s *= s | 13;
        return s + 1;
    }
}
