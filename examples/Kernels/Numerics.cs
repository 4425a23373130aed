using BenchmarkDotNet.Attributes;

namespace Kernels;

public class Numerics
{
    const int Side = 64;
    readonly double[] left = Inputs.Reals(Side * Side, 1), right = Inputs.Reals(Side * Side, 2);
    readonly double[] result = new double[Side * Side];
    readonly int side = Side;

    [Benchmark]
    public double MatrixProduct()
    {
        for (int row = 0; row < side; row++)
            for (int column = 0; column < side; column++)
            {
                double sum = 0;
                for (int k = 0; k < side; k++) sum += left[row * side + k] * right[k * side + column];
                result[row * side + column] = sum;
            }
        return result[0];
    }

    // One Jacobi step of the heat equation.
    [Benchmark]
    public double Stencil()
    {
        double change = 0;
        for (int y = 1; y < side - 1; y++)
            for (int x = 1; x < side - 1; x++)
            {
                result[y * side + x] = 0.25 * (left[y * side + x - 1] + left[y * side + x + 1]
                                             + left[(y - 1) * side + x] + left[(y + 1) * side + x]);
                change += Math.Abs(result[y * side + x] - left[y * side + x]);
            }
        return change;
    }

    readonly record struct Vector(double X, double Y, double Z)
    {
        public static Vector operator +(Vector a, Vector b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vector operator -(Vector a, Vector b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Vector operator *(Vector a, double k) => new(a.X * k, a.Y * k, a.Z * k);
        public double Dot(Vector other) => X * other.X + Y * other.Y + Z * other.Z;
    }

    readonly Vector[] bodies = Inputs.Reals(3 * 128).Chunk(3).Select(c => new Vector(c[0], c[1], c[2])).ToArray();
    readonly Vector[] forces = new Vector[128];

    [Benchmark]
    public double Gravity()
    {
        Array.Clear(forces);
        for (int i = 0; i < bodies.Length; i++)
            for (int j = i + 1; j < bodies.Length; j++)
            {
                Vector apart = bodies[j] - bodies[i];
                double squared = apart.Dot(apart) + 1e-9;
                Vector pull = apart * (1 / (squared * Math.Sqrt(squared)));
                forces[i] += pull;
                forces[j] -= pull;
            }
        return forces[0].X;
    }
}
