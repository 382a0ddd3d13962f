// Lends C++ exceptions to a test program in C.
extern "C" {
void thrower_throw();
bool thrower_catch(void (*action)());
}

void thrower_throw()
{
    throw 7;
}

bool thrower_catch(void (*action)())
{
    try {
        action();
    } catch (int) {
        return true;
    }
    return false;
}
