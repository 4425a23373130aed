using System.Runtime.CompilerServices;

// dotnet/runtime#13709: AggressiveOptimization compiles a method before its statics have values.
static class Modulus
{
    static class Settings { public static int Shards { get; } = int.Parse("42"); }

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static int Eager(int x) => x % Settings.Shards; // cause: untiered

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Tiered(int x) => x % Settings.Shards;

    public static long Slow()
    {
        int x = 1;
        for (int i = 0; i < 300_000; i++)
            x = Eager(x + i); // cause: untiered
        return x;
    }

    public static long Fixed()
    {
        int x = 1;
        for (int i = 0; i < 300_000; i++)
            x = Tiered(x + i);
        return x;
    }
}
