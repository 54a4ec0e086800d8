public static class Tax {
    static int Rate(int x) => x / 5;

    public static int Add(int x) => x + Rate(x);
}
