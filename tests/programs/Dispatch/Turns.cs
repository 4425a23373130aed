using System.Runtime.CompilerServices;

// Hot loops with no guard. Their first phase never takes some path, and their second takes no other.
static partial class Loops
{
    // Small enough to inline at a hot call, and too large at a cold one.
    static int Scramble(int x)
    {
        x ^= x >> 7;
        x = x * 33 + 11;
        x ^= x << 5;
        return x + (x >> 3);
    }

    static int Blend(int x, int y) => (x * 5 + y) ^ (x >> 2) ^ (y << 3) ^ (x + 17) * (y | 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Branch(int[] items)
    {
        int sum = 0;
        foreach (int item in items)
            if (item >= 0) sum += Blend(item, 3);
            else sum += Scramble(item);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Rare(int[] items)
    {
        int sum = 0;
        foreach (int item in items)
        {
            if (item < 0) sum += Scramble(item) + Blend(item, 3);
            sum += item;
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Modes(int[] items)
    {
        int sum = 0;
        if (items[0] >= 0)
            foreach (int item in items) sum += Blend(item, 3);
        else
            foreach (int item in items) sum += Scramble(item);
        return sum;
    }

    static int Choose(int item) => item >= 0 ? item + 1 : Scramble(item);

    // The branch is laid out by Choose's profile, and ends up in Nested's code.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Nested(int[] items)
    {
        int sum = 0;
        foreach (int item in items) sum += Choose(item);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Reload(int item)
    {
        for (int i = 0; i < 3000; i++) item = Scramble(item);
        return item;
    }

    // Never stale: in both phases the path is rare, though it takes most of the time.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Costly(int[] items)
    {
        int sum = 0;
        for (int i = 0; i < items.Length; i++)
            if (i == 500) sum += Reload(Scramble(items[i]));
            else sum += Blend(items[i], i);
        return sum;
    }
}
