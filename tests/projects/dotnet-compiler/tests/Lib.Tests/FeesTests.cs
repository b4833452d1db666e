public class FeesTests
{
    public bool Is_a_twentieth() => Shop.Fees.Of(100) == 5;
}
