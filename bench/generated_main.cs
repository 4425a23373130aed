// What the methods of bench/generated.py run on. They are trained on inputs that pass every guard,
// and then given those that do not. A digest covers results, exceptions and side effects.
global using System.Collections.Generic;
global using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Text;
using System.Threading;

delegate long Case(int[] a, int[] b, Node o, IShape s, List<int> list, int n, int d, int k);

sealed class Node { public int Value; public Node Next; }
struct Pair { public int X, Y; }
struct Wide { public long A, B, C, D, E, F; public int[] Items; }
interface IShape { int Area(int by); }
sealed class Square : IShape { public int Side = 3; public int Area(int by) => Side * Side * by; }
sealed class Strip : IShape { public int Area(int by) => by + 7; }
sealed class Slice : IShape { public int Area(int by) => 360 / by; }
sealed class Boxed<T> : IShape { public int Area(int by) => by * Unsafe.SizeOf<T>(); }
struct Dot : IShape { public int Hits; public int Area(int by) => ++Hits > 0 ? by - 1 : 0; }

// Set after the code that reads them was first compiled, if that skipped the tiers.
static class Late
{
    public static readonly int Size;
    public static readonly IShape Shape;
    static Late() { Size = int.Parse("7"); Shape = new Strip(); }
}

static partial class Generated
{
    static long effects;

    static int Larger(int x, int y) => x > y ? x : y;
    static int Quotient(int x, int y) => y == 0 ? 0 : x / y;
    static int At(int[] items, int i) => items != null && (uint)i < (uint)items.Length ? items[i] : -1;
    static int Depth(Node o) => o?.Next?.Value ?? 5;
    static Pair Split(int x, int y) => new() { X = x / y, Y = x % y };
    static int Lanes(int x, int y) => Vector128.Sum(Vector128.Create(x, y, 3, 4) * Vector128.Create(y) + Vector128.Create(x));
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Counted(int x, int y) { try { return x / y; } finally { effects++; } }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static IEnumerable<int> Hidden(List<int> list) => list;

    static int Choose(int which, int x, int y)
    {
        if (which == 0) return x * 3 + y * 5 + (x ^ y) * 7 + (x & y) * 1111;
        if (which == 1) return x * 11 - y * 13 + (x | y) * 17 + (x >> 3) * 2222;
        if (which == 2) return y == 0 ? x : x / y;
        if (which == 3) return x * 19 + y * 23 - (x ^ 77) * 29 + (y << 2) * 3333;
        if (which == 4) return x * 31 - y * 37 - (y ^ 99) * 41 + (x << 5) * 4444;
        if (which == 5) return x * 43 + y * 47 + (x & 55) * 53 + (y >> 1) * 5555;
        return x * 59 - y * 61 + (y & 33) * 67 + (x >> 7) * 6666;
    }

    static int Long(int x, int y)
    {
        for (int i = 0; i < 3; i++)
        {
            if (x % 2 == 0) x = x / 2 + y * 3; else x = 3 * x + 1 - y;
            if (x % 3 == 0) y = y * 5 + x / 3; else y = (y ^ x) + 11;
            if (y % 5 == 0) x = (x << 2) - y / 5; else x = (x >> 1) + y * 7;
            if (x > 1000) x = x % 1000 + i; else if (x < -1000) x = -(x % 1000) - i;
            if (y > 1000) y = y % 977 + x; else if (y < -1000) y = -(y % 977) - x;
        }
        return x * 31 + y;
    }

    static readonly IShape[] Shapes =
        [new Square(), new Strip(), new Slice(), new Square(), new Boxed<string>(), new Strip(), new Dot(), new Boxed<string>()];
    static readonly object[] Things = [new Square(), new Strip(), new Square(), new Dot(), "text", 7, "more", new Node()];
    static readonly Func<int, int>[] Steps = [x => x + 1, x => 60 / x, new Square().Area, x => (int)effects++ + x];

    static int Through(IShape shape, int by) => shape.Area(by + 50) + 1;
    static int Tree(int depth, int d) => depth == 0 ? 12 / d : Tree(depth - 1, d) + Long(depth, d) + Tree(depth - 1, d + 1);
    static int Pick(int which, int x, int y, int z) => which switch { 0 => x, 1 => y, 2 => z, 3 => x + y, 4 => y + z, _ => 1 };
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Kept(int x) => x * 5 + Choose(1, x, x);

    // Too long to inline, as is what it calls.
    static int Nested(int which, int x, int y)
    {
        effects += x;
        if (which == 0) return Long(x * 3 + y * 5, (x ^ y) * 7 + (x & y) * 1111) + Long(y, x);
        if (which == 1) return Long(x * 11 - y * 13, (x | y) * 17 + (x >> 3) * 2222) - Long(x, y);
        if (which == 2) return Choose(2, x, y) + 1000 / y;
        if (which == 3) return Long(x * 19 + y * 23, (x ^ 77) * 29 + (y << 2) * 3333) ^ Long(y, y);
        return Long(x * 31 - y * 37, (y ^ 99) * 41 + (x << 5) * 4444) + Choose(which, y, x);
    }

    static int[] Numbers(int count) => count < 0 ? null : Enumerable.Range(3, count).Select(x => x * 7 % 23).ToArray();

    static void Main()
    {
        IShape[] shapes = [new Square(), new Square(), new Strip(), new Square(), new Strip(), new Slice(), null];
        Node[] nodes = [new() { Value = 4, Next = new() { Value = 9 } }, new() { Value = 0 }, null];
        int[][] arrays = [Numbers(64), Numbers(64), Numbers(9), Numbers(0), null];
        int[] counts = [12, 12, 0, 1, -3, 70], divisors = [3, 0, 0, -1, 7], offsets = [2, 2, 0, -1, 60, int.MinValue];
        List<int> list = [1, 2, 3];
        int[] written = new int[64];

        foreach (Case each in Cases)
            for (int i = 0; i < 60; i++)
                try { each(arrays[0], written, nodes[0], shapes[i % 6], list, 12, 1 + i % 5, 2); }
                catch (Exception) { }

        for (var round = new StringBuilder(); ; round.Clear())
        {
            Thread.Sleep(6);
            round.Append("at ").Append(Stopwatch.GetTimestamp());
            foreach (Case each in Cases)
            {
                long digest = 0;
                var random = new Random(1);
                // First one hostile argument at a time, so that no other exception comes first.
                for (int input = 0; input < 36; input++)
                {
                    T Draw<T>(T[] values, int place) =>
                        input < 24 ? values[input % 6 == place ? values.Length - 1 - input / 6 % values.Length : 0]
                                   : values[random.Next(values.Length)];
                    Array.Clear(written);
                    effects = 0;
                    long result;
                    try
                    {
                        result = each(Draw(arrays, 0), written, Draw(nodes, 1), Draw(shapes, 2), list,
                                      Draw(counts, 3), Draw(divisors, 4), Draw(offsets, 5));
                    }
                    catch (Exception thrown) { result = thrown.HResult; }
                    digest = (digest * 31 + result) * 31 + effects;
                    foreach (int item in written) digest = digest * 31 + item;
                }
                round.Append('\n').Append(digest);
            }
            Console.WriteLine(round);
        }
    }
}
