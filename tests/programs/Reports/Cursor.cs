using System.Runtime.CompilerServices;

// dotnet/runtime#39349: a position is passed by reference, so the loop counts in memory.
static class Cursor
{
    static readonly byte[] Input = Data.Random(8192, 4).Select(i => (byte)(i + 1)).ToArray();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SkipHeader(ref int position) => position += 4;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Scan(byte[] input)
    {
        int position = 0, sum = 0;
        SkipHeader(ref position);
        while (position < input.Length) // cause: spill
        {
            sum += input[position]; // cause: spill
            position += 2; // cause: spill
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ScanWithCopy(byte[] input)
    {
        int start = 0, sum = 0;
        SkipHeader(ref start);
        for (int position = start; position < input.Length; position += 2)
            sum += input[position];
        return sum;
    }

    public static long Slow() => Enumerable.Range(0, 300).Sum(_ => Scan(Input));
    public static long Fixed() => Enumerable.Range(0, 300).Sum(_ => ScanWithCopy(Input));
}
