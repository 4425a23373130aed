using System.Runtime.CompilerServices;

// Two hot overloads, one of them recursive. The other runs as OSR code first, and then at Tier1.
static class Twins
{
    public static void Run()
    {
        long sum = Walk(60_000_000);
        for (int i = 0; i < 1500; i++) sum += Walk(100_000) + (long)Walk(1.5, 3);
        GC.KeepAlive(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Walk(int steps)
    {
        long place = 1;
        for (int i = 0; i < steps; i++) place = (place ^ place >> 7) * 6364136223846793005 + i;
        return place;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static double Walk(double place, int depth)
    {
        for (int i = 0; i < 4_000; i++) place = Math.Sqrt(place + i);
        return depth == 0 ? place : place + Walk(place, depth - 1);
    }
}
