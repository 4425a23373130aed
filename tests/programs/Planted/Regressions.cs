using System.Runtime.CompilerServices;

static class Scanner
{
#if SHUFFLED
    static readonly Func<int, int> Unused = value => value + "an earlier string".Length;
    public static int Added(int value) => Unused(value);
#endif

    public static long CountTokens(byte[] text)
    {
        long count = 0;
        foreach (byte character in text)
            count += Weight(character); // inline
        return count;
    }

    static int Weight(byte character)
    {
#if CHANGED
        try { return checked(character * 3 + 1); }
        catch (OverflowException) { return 0; }
#else
        return character * 3 + 1;
#endif
    }

    static readonly int[] Table = new int[256];
    static int[] CurrentTable = Table;

    public static long Checksum(byte[] text)
    {
#if CHANGED
        int[] table = CurrentTable;
#else
        int[] table = Table;
#endif
        int sum = 0;
        foreach (uint word in System.Runtime.InteropServices.MemoryMarshal.Cast<byte, uint>(text))
            sum += table[word & 255] ^ table[word >> 8 & 255] ^ table[word >> 16 & 255] ^ table[word >> 24]; // bounds
        return sum;
    }
}

static class Journal
{
#if CHANGED
    static object last = 0;
#else
    static int last;
#endif

    public static long Post(int[] amounts)
    {
        long total = 0;
        foreach (int amount in amounts)
        {
            total += amount;
            if ((amount & 1024) == 0 && (total & 0x40000000) == 0)
                last = amount; // boxing
        }
        return total + (int)last;
    }
}

static class Shapes
{
    public interface IShape { int Area(); }
    sealed class Square(int side) : IShape { public int Area() => side * side; }
    sealed class Strip(int length) : IShape { public int Area() => length; }

    public static readonly IShape[] All = Enumerable.Range(0, 4096).Select(Make).ToArray();

#if CHANGED
    static IShape Make(int i) => i % 2 == 0 ? new Square(i & 15) : new Strip(i);
#else
    static IShape Make(int i) => new Square(i & 15);
#endif

    public static long Total(IShape[] shapes)
    {
        long total = 0;
        foreach (IShape shape in shapes)
            total += shape.Area(); // receiver
        return total;
    }

    // The call also takes the registers of the loop, which costs more than the call.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long Moments(IShape[] shapes)
    {
        long a = 0, b = 1, c = 2, d = 3, e = 4;
        foreach (IShape shape in shapes)
        {
            a += shape.Area(); // registers
            b += a; c ^= b; d += c; e ^= d;
        }
        return a + b + c + d + e;
    }
}

static class Totals
{
    public static long Spread(int[] values)
    {
        long sum = 0;
        foreach (int value in values)
            sum += value;
#if CHANGED
        foreach (int value in values)
            sum = sum * 31 + (value ^ (sum >> 7)); // work
#endif
        return sum;
    }

    static int rareCalls;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Rare()
    {
        long state = ++rareCalls, steps = 200_000;
#if CHANGED
        steps *= rareCalls % 20 == 0 ? 20 : 1;
#endif
        for (long i = 0; i < steps; i++)
            state = state * 6364136223846793005 + 1;
        return state;
    }

    public static long Audit(int[] values)
    {
#if CHANGED
        return Digest(values) + Digest(values) + Digest(values);
#else
        return Digest(values);
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Digest(int[] values)
    {
        long digest = 0;
        foreach (int value in values)
            digest = digest * 33 + value; // calls
        return digest;
    }

#if CHANGED
    static uint BucketCount = 64;
#else
    const uint BucketCount = 64;
#endif

    public static long Buckets(int[] values)
    {
        uint bucket = 0;
        foreach (int value in values)
            bucket = (bucket + (uint)value) % BucketCount; // division
        return bucket;
    }

    // With the bystanders, which take a twentieth of the batch, this makes it a tenth slower.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Tenth()
    {
#if CHANGED
        const int Steps = 22100;
#else
        const int Steps = 20000;
#endif
        long state = 1;
        for (int i = 0; i < Steps; i++)
            state = state * 6364136223846793005 + 1;
        return state;
    }

    public static long Wait()
    {
#if CHANGED
        Thread.Sleep(2);
#endif
        return Tenth() + Tenth() + Tenth();
    }
}

static class Queries
{
#if SHUFFLED
    public static int Earlier(int[] values) => values.Count(value => value > 0) + Evens(values).First();
    static IEnumerable<int> Evens(int[] values) { yield return values[0] * 2; }
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Apply(int[] values, Func<int[], long> work) => work(values) + 1;

    public static long Scores(int[] values) => Apply(values, all =>
    {
        long score = 0;
        foreach (int value in all)
#if CHANGED
            score = (score * 17 + value) * (score | 3); // lambda
#else
            score += value;
#endif
        return score;
    });

    public static long Drain(int[] values) => Blocks(values).Sum();

    static IEnumerable<long> Blocks(int[] values)
    {
        for (int start = 0; start < values.Length; start += 512)
        {
            long sum = 0;
            for (int i = start; i < start + 512; i++)
#if CHANGED
                sum = (sum * 19 + values[i]) * (sum | 5); // iterator
#else
                sum += values[i];
#endif
            yield return sum & 0xffff;
        }
    }

#if CHANGED
    static readonly List<long> Keys = new(Enumerable.Range(0, 600).Select(key => (long)key));
#else
    static readonly HashSet<long> Keys = new(Enumerable.Range(0, 600).Select(key => (long)key));
#endif

    public static long Known(int[] values)
    {
        long count = 0;
        foreach (int value in values.AsSpan(0, 256))
            count += Keys.Contains(value) ? 1 : 0; // callee
        return count;
    }

    static readonly string[] Fields = Enumerable.Range(0, 4000).Select(i => i % 50 == 0 ? "n/a" : $"{i}").ToArray();

    public static long Read()
    {
        long sum = 0;
        foreach (string field in Fields)
        {
#if CHANGED
            try { sum += int.Parse(field); } // throws
            catch (FormatException) { }
#else
            sum += int.TryParse(field, out int value) ? value : 0;
#endif
        }
        return sum;
    }
}
