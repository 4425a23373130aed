using System.Numerics;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using BenchmarkDotNet.Attributes;

namespace Kernels;

// The hot methods here belong to .NET's own libraries.
public class BaseLibrary
{
    readonly string[] words = Inputs.Words(20_000);
    readonly Dictionary<string, int> counts = [];

    [Benchmark]
    public int CountWords()
    {
        counts.Clear();
        foreach (string word in words) counts[word] = counts.GetValueOrDefault(word) + 1;
        return counts.Count;
    }

    readonly int[] unsorted = Inputs.Integers(10_000, int.MaxValue), sorted = new int[10_000];

    [Benchmark]
    public int Sort()
    {
        unsorted.CopyTo(sorted, 0);
        Array.Sort(sorted, (a, b) => b.CompareTo(a));
        return sorted[0];
    }

    readonly BigInteger factor = new(Inputs.Bytes(128), isUnsigned: true);
    readonly BigInteger modulus = BigInteger.Pow(2, 1279) - 1;

    [Benchmark]
    public BigInteger ModularPower() => BigInteger.ModPow(factor, 65537, modulus);

    readonly string text = string.Join(' ', Inputs.Words(2000));
    readonly Regex doubled = new(@"\b\w*(\w)\1\w*\b");

    [Benchmark]
    public int MatchPattern() => doubled.Count(text);

    readonly byte[] orders = Encoding.UTF8.GetBytes(Order.Document(300));

    [Benchmark]
    public int ReadJson()
    {
        int tokens = 0;
        for (var reader = new Utf8JsonReader(orders); reader.Read();) tokens++;
        return tokens;
    }
}

record Order(int Id, string Customer, double Total, bool Paid, int[] Items)
{
    public static string Document(int count) => JsonSerializer.Serialize(Inputs.Words(count).Select(
        (name, i) => new Order(i, name, i * 7.25, i % 3 == 0, Inputs.Integers(1 + i % 6, 100_000, i))));
}
