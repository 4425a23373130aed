// ppy/osu-framework#3470: a setter builds its own exceptions, and is too large to inline.
static class Setters
{
    sealed class Sprite
    {
        float scale;
        public string Name = "sprite";

        public float Scale
        {
            get => scale;
            set
            {
                if (float.IsNaN(value))
                    throw new ArgumentException($"{Name}: the scale {value} is no number; it was {scale}, at {Environment.TickCount}");
                if (value < 0)
                    throw new ArgumentException($"{Name}: the scale {value} is negative; it was {scale}, at {Environment.TickCount}");
                if (value > 1e9f)
                    throw new ArgumentException($"{Name}: the scale {value} is too large; it was {scale}, at {Environment.TickCount}");
                scale = value;
            }
        }

        public void SetScale(float value)
        {
            if (!(value >= 0 && value <= 1e9f))
                Refuse(value);
            scale = value;
        }

        void Refuse(float value) => throw new ArgumentException($"{Name}: the scale cannot be {value}");
    }

    static readonly Sprite Shown = new();

    public static long Slow()
    {
        for (int i = 0; i < 500_000; i++)
            Shown.Scale = i; // cause: not-inlined
        return (long)Shown.Scale;
    }

    public static long Fixed()
    {
        for (int i = 0; i < 500_000; i++)
            Shown.SetScale(i);
        return (long)Shown.Scale;
    }
}
