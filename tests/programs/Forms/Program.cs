// Prints what Tokens.Sum gives. Under EDITED, members come first that renumber everything it names.
#if EDITED
sealed class Added
{
    public static readonly Uri Place = new("http://localhost/added");
    public static IEnumerable<long> Numbers() { yield return new List<long>().Count; }
}
#endif

static class Tokens
{
    sealed class Item<T> { public T Value; public int[,] Grid = new int[2, 2]; }

#if EDITED
    static int added = 1;
    static int Added(int[] values) => values.Count(value => value > added) + "added".Length;
    static int ChangedString() => "other".Length;
    static int ChangedCallee(int x) => Math.Min(x, 1);
    static object ChangedType() => new List<long>();
    static void ChangedCatch() { try { Console.Write(""); } catch (FormatException) { } }
#else
    static int ChangedString() => "first".Length;
    static int ChangedCallee(int x) => Math.Max(x, 1);
    static object ChangedType() => new List<int>();
    static void ChangedCatch() { try { Console.Write(""); } catch (IOException) { } }
#endif

    static int Weigh(Item<string> item) => item.Value.Length + item.Grid[1, 1];

    static int Sum(int count)
    {
        int Scaled(int x) => x * count;
        var items = new List<Item<string>> { new() { Value = "one" }, new() { Value = nameof(Sum) } };
        int sum = items.Select(item => item.Value).Select(int.Parse).Take(0).Sum(x => Scaled(x));
        try { foreach (var item in items) sum += Weigh(item); }
        catch (InvalidOperationException) { sum = typeof(Item<>).Name.Length; }
        return sum;
    }

    static IEnumerable<int> Sums() { yield return Weigh(new() { Value = "" }) + Sum(2); }

    static void Main() => Console.WriteLine($"result={Sums().First()}");
}
