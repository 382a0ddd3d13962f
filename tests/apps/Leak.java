/* Leaks a buffer through JNI. The argument is the library that java_leak.c was built into. */
public class Leak {
    static native void allocate();

    static void processFrame() {
        allocate();
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        processFrame();
    }
}
