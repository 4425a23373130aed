using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Matching
{
    [MethodImpl(NoInlining)]
    public static long Run()
    {
        var address = new Regex(@"^[\w.]+@\w+\.(com|org)$"); // callee
        return address.IsMatch("a@b.org") ? 1 : 0;
    }
}

static class Searching
{
    static readonly List<string> seen = Enumerable.Range(0, 500).Select(i => $"id{i}").ToList();

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        return seen.Contains("id499") ? 1 : 0; // callee
    }
}

static class Keying
{
    struct Key(int row, string name) { public int Row = row; public string Name = name; }
    static readonly Dictionary<Key, int> cells = Enumerable.Range(0, 50).ToDictionary(i => new Key(i, "a"));

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        for (int i = 0; i < 50; i++)
            sum += cells[new Key(i, "a")]; // reflection
        return sum;
    }
}

static class Reflecting
{
    class Order { public int Count { get; set; } }
    static readonly Order order = new();

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        for (int i = 0; i < 50; i++)
            sum += (int)order.GetType().GetProperty("Count").GetValue(order); // reflection
        return sum;
    }
}

static class Casting
{
    static readonly object[] things = [1, "a", 2.0, 3m, new List<int>(), DateTime.MinValue, 4L, 'c'];

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long count = 0;
        for (int i = 0; i < 900; i++)
            if (things[i & 7] is IDisposable) count++; // type-check
        return count;
    }
}

static class Storing
{
    class Shape;
    class Round : Shape;
    class Circle : Round;
    static Shape[] shapes = new Round[900];
    static readonly Shape circle = new Circle();

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        Shape[] all = shapes;
        for (int i = 0; i < all.Length; i++)
            all[i] = circle; // type-check
        return all.Length;
    }
}
