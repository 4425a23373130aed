// Saved with a byte-order mark, CRLF and tabs, and with no ending.
static class Saved
{
	static int Tabbed(int x)
	{
		return x;
	}
	static int Final => 1; }