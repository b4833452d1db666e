namespace Lib;

public static class Steps
{
    public static int Variable(int value, bool leak) => leak ? Effects.SetVariable(value) : value;

    public static int Folder(int value, bool leak) => leak ? Effects.LeaveFolder(value) : value;

    public static int Culture(int value, bool leak) => leak ? Effects.SetCulture(value) : value;

    public static int File(int value, bool leak) => leak ? Effects.WriteFile(value) : value;

    public static int Thread(int value, bool leak) => leak ? Effects.StartThread(value) : value;

    public static int Package(int value, bool leak) => leak ? Effects.IndentJson(value) : value;

    public static int Total(int price, int count) => price * count;

    public static int WithFee(int amount, int fee) => amount + fee;
}
