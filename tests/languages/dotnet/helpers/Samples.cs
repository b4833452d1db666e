namespace Mutaflow.Tests;

/// <summary>A small library, as its author wrote it and as Stryker instruments it.</summary>
static class Samples
{
    const string Unmutated = """
        public static class MutantControl { public static int Own() => 7; }
        public static class Plain
        {
            public static int Dropped() => 3;
            public static int Dropped(int n) => n;
        }
        """;

    public static readonly byte[] Original = Scratch.Compile("Lib", Unmutated + """
        public static class Sums
        {
            public static int Add(int a, int b) => a + b;
            public static int Zero() => 0;
            public static class Inner { public static int One() => 1; }
        }
        public static class Rates
        {
            static readonly int Rate = 10;
            static readonly int Fee;
            static Rates() { Fee = 1; }
            public static int Total() => Rate + Fee;
        }
        [System.CodeDom.Compiler.GeneratedCode("Misled, Version=1", "1")]
        class Made { int Pick() => System.Math.Max(1, 2); }
        [System.CodeDom.Compiler.GeneratedCode("Sound", "1")]
        class AlsoMade { int Pick() => System.Math.Max(1, 2); }
        """);

    public static readonly byte[] Instrumented = Scratch.Compile("Lib", Unmutated + """
        public static class Sums
        {
            public static int Add(int a, int b) => Stryker.MutantControl.IsActive(1) ? a - b : a + b;
            public static int Zero() => 0;
            public static class Inner { public static int One() => 1; }
        }
        public static class Rates
        {
            static readonly int Rate =
                Stryker.MutantContext.TrackValue(() => Stryker.MutantControl.IsActive(2) ? 0 : 10);
            static readonly int Fee;
            static Rates() { using (new Stryker.MutantContext()) Fee = Stryker.MutantControl.IsActive(3) ? 0 : 1; }
            public static int Total() => Rate + Fee;
        }
        [System.CodeDom.Compiler.GeneratedCode("Misled, Version=1", "1")]
        class Made { int Pick() => System.Math.Min(1, 2); }
        [System.CodeDom.Compiler.GeneratedCode("Sound", "1")]
        class AlsoMade { int Pick() => System.Math.Max(1, 2); }
        namespace Stryker
        {
            static class MutantControl { public static bool IsActive(int id) => throw new System.Exception(); }
            class MutantContext : System.IDisposable
            {
                public static T TrackValue<T>(System.Func<T> make) { using (new MutantContext()) return make(); }
                public void Dispose() { }
            }
        }
        """);
}
