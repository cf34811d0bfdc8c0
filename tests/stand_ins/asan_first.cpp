// Preloaded after libasan, this has ASan start before any other library does, as in a program that is linked
// with it. Otherwise it starts inside p11-kit's first allocation, and leaves glibc's locale lock broken.
// The compiler adds the call that starts it.
