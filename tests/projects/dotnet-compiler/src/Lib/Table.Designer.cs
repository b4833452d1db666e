namespace Shop;

static class Table
{
    public static int Rows(int count) => count + 1;
}
