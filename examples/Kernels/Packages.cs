using System.Numerics;
using System.Text;
using BenchmarkDotNet.Attributes;
using ICSharpCode.SharpZipLib.Zip.Compression;
using MathNet.Numerics.IntegralTransforms;
using Newtonsoft.Json;
using Org.BouncyCastle.Crypto.Digests;

namespace Kernels;

// The hot methods here belong to libraries from NuGet.
public class Packages
{
    readonly byte[] plain = Encoding.UTF8.GetBytes(string.Join(' ', Inputs.Words(3000)));
    readonly byte[] packed = new byte[1 << 15];
    readonly Deflater deflater = new();

    [Benchmark]
    public int SharpZipLibDeflate()
    {
        deflater.Reset();
        deflater.SetInput(plain);
        deflater.Finish();
        return deflater.Deflate(packed);
    }

    readonly Sha256Digest sha = new();
    readonly byte[] digest = new byte[32];

    [Benchmark]
    public int BouncyCastleSha256()
    {
        sha.BlockUpdate(plain);
        return sha.DoFinal(digest);
    }

    readonly Complex[] signal = Inputs.Reals(512).Select(r => new Complex(r, 0)).ToArray();
    readonly Complex[] spectrum = new Complex[512];

    [Benchmark]
    public double MathNetFourier()
    {
        signal.CopyTo(spectrum, 0);
        Fourier.Forward(spectrum);
        return spectrum[1].Real;
    }

    readonly string orders = Order.Document(300);

    [Benchmark]
    public int NewtonsoftJsonRead()
    {
        int tokens = 0;
        using var reader = new JsonTextReader(new StringReader(orders));
        while (reader.Read()) tokens++;
        return tokens;
    }
}
