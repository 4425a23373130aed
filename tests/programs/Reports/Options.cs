using System.Text.Json;
using System.Text.Json.Serialization;

// CycloneDX/cyclonedx-dotnet-library#437: each call makes new options, and so a new cache of metadata.
static class Options
{
    public record Part(string Name, int Version, DayOfWeek Day, string[] Tags);
    static readonly Part Sample = new("pump", 3, DayOfWeek.Friday, ["a", "b"]);
    static readonly JsonSerializerOptions Kept = Make();

    static JsonSerializerOptions Make() => new() { Converters = { new JsonStringEnumConverter() } };

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 50; i++)
            sum += JsonSerializer.Serialize(Sample, Make()).Length; // cause: callee reflection
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 50; i++)
            sum += JsonSerializer.Serialize(Sample, Kept).Length;
        return sum;
    }
}
