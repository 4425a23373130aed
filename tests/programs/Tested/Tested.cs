using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Xunit;

public class Tested
{
    static int Larger(int a, int b) => a > b ? a : b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sum(int[] heights)
    {
        long sum = 0;
        for (int i = 1; i < heights.Length; i++) sum += Larger(heights[i - 1], heights[i]);
        return sum;
    }

    [Fact]
    public void SumsAreAlike()
    {
        int[] heights = new Random(11).GetItems(Enumerable.Range(0, 1000).ToArray(), 400_000);
        long first = Sum(heights);
        for (int i = 0; i < 1000; i++) Assert.Equal(first, Sum(heights));
    }
}
