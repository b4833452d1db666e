namespace Mutaflow.Tests;

/// <summary>The user's test-case-filter in the warm host.</summary>
public sealed class TestFilterTests
{
    [Theory]
    [InlineData("", true)]
    [InlineData("Category=Slow", true)]
    [InlineData("Category!=Slow", false)]
    [InlineData("Owner=Ann", false)]
    [InlineData("Owner!=Ann", true)]
    [InlineData("Tills", true)]
    [InlineData("(Owner=Ann|Category=Unit)&FullyQualifiedName~Adds", true)]
    [InlineData("Category=Unit&FullyQualifiedName!~Adds", false)]
    public void A_test_is_chosen_as_vstest_would(string expression, bool isChosen)
    {
        static string[] Values(string property) => property switch
        {
            "FullyQualifiedName" => ["Shop.Tills.Adds"],
            "Category" => ["Unit", "Slow"],
            _ => [],
        };
        Assert.Equal(isChosen, TestFilter.Parse(expression)(Values));
    }
}
