using System.Runtime.CompilerServices;

// OpenRA/OpenRA#13547: an index for each type is a static of a generic class, read from shared code.
static class Traits
{
    static int next;
    static class Index<T> { public static readonly int Value = next++; }
    static readonly long[] Counts = new long[8];
    struct Key;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Touch<T>()
    {
        for (int i = 0; i < 300_000; i++)
            Count<T>(); // cause: shared-generic
        return Counts[0];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Count<T>() => Counts[Index<T>.Value]++; // cause: shared-generic

    public static long Slow() => Touch<string>();
    public static long Fixed() => Touch<Key>();
}
