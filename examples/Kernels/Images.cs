using BenchmarkDotNet.Attributes;

namespace Kernels;

public class Images
{
    const int Width = 256, Height = 192;
    readonly byte[] source = Inputs.Bytes(Width * Height), target = new byte[Width * Height];

    byte At(int x, int y) => source[y * Width + x];

    [Benchmark]
    public byte Sharpen()
    {
        for (int y = 1; y < Height - 1; y++)
            for (int x = 1; x < Width - 1; x++)
            {
                int value = 5 * At(x, y) - At(x - 1, y) - At(x + 1, y) - At(x, y - 1) - At(x, y + 1);
                target[y * Width + x] = (byte)Math.Clamp(value, 0, 255);
            }
        return target[Width + 1];
    }

    // The predictor of PNG's fourth filter.
    static int Nearest(int left, int above, int corner)
    {
        int estimate = left + above - corner;
        int toLeft = Math.Abs(estimate - left), toAbove = Math.Abs(estimate - above);
        int toCorner = Math.Abs(estimate - corner);
        return toLeft <= toAbove && toLeft <= toCorner ? left : toAbove <= toCorner ? above : corner;
    }

    [Benchmark]
    public byte Paeth()
    {
        for (int y = 1; y < Height; y++)
            for (int x = 1; x < Width; x++)
                target[y * Width + x] = (byte)(At(x, y) - Nearest(At(x - 1, y), At(x, y - 1), At(x - 1, y - 1)));
        return target[Width + 1];
    }
}
