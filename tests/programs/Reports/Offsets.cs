using System.Runtime.CompilerServices;

// dotnet/runtime#112523: a test of i + 3 does not spare the checks of i to i + 3.
static class Offsets
{
    static readonly int[] Values = Data.Random(4096, 100), Starts = Data.Random(2048, 4090);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Windows(int[] values, int[] starts)
    {
        int sum = 0;
        foreach (int i in starts)
            if (i >= 0 && i + 3 < values.Length)
                sum += values[i] + values[i + 1] + values[i + 2] + values[i + 3]; // cause: bounds-check
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Slices(int[] values, int[] starts)
    {
        int sum = 0;
        foreach (int i in starts)
        {
            var four = values.AsSpan(i, 4);
            sum += four[0] + four[1] + four[2] + four[3];
        }
        return sum;
    }

    public static long Slow() => Enumerable.Range(0, 500).Sum(_ => Windows(Values, Starts));
    public static long Fixed() => Enumerable.Range(0, 500).Sum(_ => Slices(Values, Starts));
}
