// A library that was shipped without optimisation.
public static class Geometry
{
    public static long Spread(int[] values) // cause: unoptimised
    { // cause: unoptimised
        long sum = 0;
        for (int i = 0; i < values.Length; i++) // cause: unoptimised
            sum += values[i] * 3L + (values[i] >> 2); // cause: unoptimised
        return sum;
    }
}
