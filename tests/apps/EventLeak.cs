// Shaped like a report against OpenCL.NET: every buffer is released, and no event is.
using System;
using System.Runtime.InteropServices;

static class Cl
{
    const string Library = "libOpenCL.so.1";
    [DllImport(Library)] public static extern int clGetPlatformIDs(uint room, out IntPtr platform, IntPtr count);
    [DllImport(Library)] public static extern int clGetDeviceIDs(IntPtr platform, ulong type, uint room, out IntPtr device, IntPtr count);
    [DllImport(Library)] public static extern IntPtr clCreateContext(IntPtr properties, uint count, ref IntPtr device, IntPtr notify, IntPtr data, out int status);
    [DllImport(Library)] public static extern IntPtr clCreateCommandQueue(IntPtr context, IntPtr device, ulong properties, out int status);
    [DllImport(Library)] public static extern IntPtr clCreateProgramWithSource(IntPtr context, uint count, string[] sources, IntPtr lengths, out int status);
    [DllImport(Library)] public static extern int clBuildProgram(IntPtr program, uint count, IntPtr devices, string options, IntPtr notify, IntPtr data);
    [DllImport(Library)] public static extern IntPtr clCreateKernel(IntPtr program, string name, out int status);
    [DllImport(Library)] public static extern IntPtr clCreateBuffer(IntPtr context, ulong flags, IntPtr size, IntPtr host, out int status);
    [DllImport(Library)] public static extern int clSetKernelArg(IntPtr kernel, uint index, IntPtr size, ref IntPtr value);
    [DllImport(Library)] public static extern int clEnqueueWriteBuffer(IntPtr queue, IntPtr buffer, uint blocking, IntPtr offset, IntPtr size, int[] data, uint waits, IntPtr list, out IntPtr done);
    [DllImport(Library)] public static extern int clEnqueueReadBuffer(IntPtr queue, IntPtr buffer, uint blocking, IntPtr offset, IntPtr size, [Out] int[] data, uint waits, IntPtr list, out IntPtr done);
    [DllImport(Library)] public static extern int clEnqueueNDRangeKernel(IntPtr queue, IntPtr kernel, uint dimensions, IntPtr offset, ref IntPtr global, IntPtr local, uint waits, IntPtr list, out IntPtr done);
    [DllImport(Library)] public static extern int clReleaseMemObject(IntPtr buffer);
    [DllImport(Library)] public static extern int clReleaseKernel(IntPtr kernel);
    [DllImport(Library)] public static extern int clReleaseProgram(IntPtr program);
    [DllImport(Library)] public static extern int clReleaseCommandQueue(IntPtr queue);
    [DllImport(Library)] public static extern int clReleaseContext(IntPtr context);
}

static class EventLeak
{
    const int Length = 256;
    const string Source = @"
        #define IN(name) __global const int *name
        __kernel void total(IN(a), IN(b), IN(c), IN(d), IN(e), IN(f), IN(g), IN(h), __global int *sum)
        {
            size_t i = get_global_id(0);
            sum[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i];
        }";
    static readonly IntPtr None = IntPtr.Zero;

    static int Compute(IntPtr context, IntPtr queue, int value)
    {
        int status;
        IntPtr done, items = (IntPtr)Length, bytes = (IntPtr)(Length * sizeof(int));
        IntPtr program = Cl.clCreateProgramWithSource(context, 1, new[] { Source }, None, out status);
        Cl.clBuildProgram(program, 0, None, "", None, None);
        IntPtr kernel = Cl.clCreateKernel(program, "total", out status);
        var data = new int[Length];
        data[0] = value;
        var buffers = new IntPtr[9];
        for (uint i = 0; i < buffers.Length; i++) {
            buffers[i] = Cl.clCreateBuffer(context, 1, bytes, None, out status);
            Cl.clSetKernelArg(kernel, i, (IntPtr)IntPtr.Size, ref buffers[i]);
            if (i < 8)
                Cl.clEnqueueWriteBuffer(queue, buffers[i], 1, None, bytes, data, 0, None, out done);
        }
        Cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, ref items, None, 0, None, out done);
        Cl.clEnqueueReadBuffer(queue, buffers[8], 1, None, bytes, data, 0, None, out done);
        foreach (IntPtr buffer in buffers)
            Cl.clReleaseMemObject(buffer);
        Cl.clReleaseKernel(kernel);
        Cl.clReleaseProgram(program);
        return data[0];
    }

    // Given a number of calls, it prints the total after each.
    static void Main(string[] arguments)
    {
        int status, total = 0, calls = arguments.Length > 0 ? int.Parse(arguments[0]) : 20;
        IntPtr platform, device;
        Cl.clGetPlatformIDs(1, out platform, None);
        Cl.clGetDeviceIDs(platform, 0xFFFFFFFF, 1, out device, None);
        IntPtr context = Cl.clCreateContext(None, 1, ref device, None, None, out status);
        IntPtr queue = Cl.clCreateCommandQueue(context, device, 0, out status);
        for (int call = 1; call <= calls; call++) {
            total += Compute(context, queue, call);
            if (arguments.Length > 0)
                Console.WriteLine(total);
        }
        Cl.clReleaseCommandQueue(queue);
        Cl.clReleaseContext(context);
        Console.WriteLine(total);
    }
}
