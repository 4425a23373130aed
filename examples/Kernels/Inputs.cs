namespace Kernels;

// Seeded, so every process gets the same data, and large enough that a branch predictor cannot
// learn it by heart.
static class Inputs
{
    public static int[] Integers(int count, int limit, int seed = 1)
    {
        var random = new Random(seed);
        return Enumerable.Range(0, count).Select(_ => random.Next(limit)).ToArray();
    }

    public static double[] Reals(int count, int seed = 1) =>
        Integers(count, 1 << 20, seed).Select(i => i / (double)(1 << 20)).ToArray();

    public static byte[] Bytes(int count) => Integers(count, 256).Select(i => (byte)i).ToArray();

    public static string Letters(int count, string alphabet, int seed = 1) =>
        new(new Random(seed).GetItems(alphabet.AsSpan(), count));

    // Words from a vocabulary of 2,000, a few of them far more common than the rest.
    public static string[] Words(int count)
    {
        var vocabulary = Enumerable.Range(0, 2000)
            .Select(i => Letters(2 + i % 9, "etaoinshrdlucmfw", i)).ToArray();
        return Reals(count).Select(r => vocabulary[(int)(r * r * r * vocabulary.Length)]).ToArray();
    }
}
