using System.Numerics;
using System.Runtime.CompilerServices;

// dotnet/coreclr#11816: a large struct local is cleared at each call, and then overwritten.
static class Solver
{
    [InlineArray(48)] struct Rows { Vector<float> first; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static float Reduce(ref Rows rows) => (rows[0] + rows[47])[0];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static float Step(float x) // cause: zeroing
    { // cause: zeroing
        Unsafe.SkipInit(out Rows rows); // cause: zeroing
        rows[0] = rows[47] = new Vector<float>(x); // cause: zeroing
        return Reduce(ref rows);
    }

    [MethodImpl(MethodImplOptions.NoInlining), SkipLocalsInit]
    static float StepUncleared(float x)
    {
        Unsafe.SkipInit(out Rows rows);
        rows[0] = rows[47] = new Vector<float>(x);
        return Reduce(ref rows);
    }

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += (long)Step(i);
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += (long)StepUncleared(i);
        return sum;
    }
}
