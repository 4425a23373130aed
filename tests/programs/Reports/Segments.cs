// dotnet/corefx#35958: a pool keeps objects of an unsealed class in an array.
static class Segments
{
    class Segment { public int Length = 1; }
    class Pooled : Segment { }
    struct Slot { public Segment Segment; }

    static Segment[] stack = new Segment[256];
    static Slot[] slots = new Slot[256];
    static readonly Segment[] Free = [new Pooled(), new Pooled(), new Pooled(), new Pooled()];

    public static long Slow()
    {
        var (pool, free) = (stack, Free);
        for (int i = 0; i < 400_000; i++)
            pool[i & 255] = free[i & 3]; // cause: type-check
        return pool[0].Length;
    }

    public static long Fixed()
    {
        var (pool, free) = (slots, Free);
        for (int i = 0; i < 400_000; i++)
            pool[i & 255].Segment = free[i & 3];
        return pool[0].Segment.Length;
    }
}
