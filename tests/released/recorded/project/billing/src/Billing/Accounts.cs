using System.Collections;

namespace Billing.Accounts
{
    /// <summary>No test runs this file. It has one mutant in each kind of declaration.</summary>
    public class Account<T> : IEnumerable<T>, IComparable<Account<T>> where T : notnull
    {
        private static readonly string Prefix = "acct";
        private static int s_opened;
        private readonly List<T> _entries = [];
        private int _low = 1 + 2, _high = 3 * 4;

        static Account() { s_opened = Prefix.Length + 1; }

        public Account(int limit) => Limit = limit - 1;

        public int Limit { get; } = 10 + 5;

        public bool IsEmpty => _entries.Count == 0;

        public int Range
        {
            get { return _high - _low; }
            set { _high = _low + value; }
        }

        public T this[int index] => _entries[index + 1];

        public event EventHandler Closed
        {
            add { s_opened++; }
            remove { s_opened--; }
        }

        public int Fee(int net) => net * 2 + net * 2;

        public decimal Fee(decimal net, params int[] rates) => net /* a note */ / rates.Length;

        public int Move<TOther>(ref int from, out int to, Dictionary<string, List<TOther?>> notes, (int A, int B) pair)
        {
            int Half(int amount) => amount / 2;
            Func<int, int> twice = amount => amount * 2;
            to = Half(from) + twice(pair.A);
            return notes.Count;
        }

        public static int operator +(Account<T> left, Account<T> right) => left.Limit + right.Limit;

        public static implicit operator bool(Account<T> account) => !account.IsEmpty;

        public IEnumerator<T> GetEnumerator() => _entries.Skip(1).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => _entries.Take(1).GetEnumerator();

        int IComparable<Account<T>>.CompareTo(Account<T>? other) => Limit - (other?.Limit ?? 0);

        public record struct Größe(int Wert)
        {
            public string Text => "größe 😀";
        }
    }

    public interface IHasRate
    {
        int Rate(int years) => years % 3;
    }

    public static class Extensions
    {
        public static bool IsEven(this int number) => (number & 1) == 0;
    }
}
