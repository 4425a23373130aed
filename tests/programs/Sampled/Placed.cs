using System.Runtime.CompilerServices;

// Each value is used once, so the runtime's maps put these calls under a neighbour's line.
static class Placed
{
    [MethodImpl(MethodImplOptions.NoInlining)] static long Work(long x) => x * 3;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Other(long x) => x + 5;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Count(long[] values) => values.Length;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Through(long x) => Other(x); // the inlinee's call

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Run(long x)
    {
        long a = Work(x); // the first call
        long b = Work(a + 1); // the second call
        long c = Through(b); // the inlined call
        long[] made = new long[c & 7]; // the array
        return Count(made) + 1; // the last call
    }
}
