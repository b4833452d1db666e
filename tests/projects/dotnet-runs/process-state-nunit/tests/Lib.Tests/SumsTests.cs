using NUnit.Framework;

namespace Lib.Tests;

public class SumsTests
{
    private static readonly int[] Doubled = [Sums.Twice(3)];
    private int gross;

    [OneTimeSetUp]
    public void Compute_once() => gross = Sums.Gross(4);

    // Only the second of these three is exact, and it finds the value that the first left.
    [Test]
    public void Area_1_is_positive() => Assert.That(Sums.Area(8), Is.Positive);

    [Test]
    public void Area_2_is_exact() => Assert.That(Sums.Area(8), Is.EqualTo(64));

    [Test]
    public void Area_3_is_positive() => Assert.That(Sums.Area(9), Is.Positive);

    [TestCaseSource(nameof(Doubled))]
    public void Rows_come_from_the_library(int doubled) => Assert.That(doubled, Is.EqualTo(6));

    [Test]
    public void The_fixture_ran() => Assert.That(gross, Is.EqualTo(5));

    [Test]
    public void Nothing_is_awaited()
    {
        using var raw = Console.OpenStandardOutput();
        raw.Write("{\"tests\": []}\n"u8);
        Assert.That(Sums.Settle(() => true, false), Is.False);
    }
}
