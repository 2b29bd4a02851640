// Keeps a pass to the fragments that lie between two peeled depths. See `translucency.rs`.

#ifdef HAS_Slab
uniform sampler2DArray cg_slab_front, cg_slab_back;
// Whether the slab has a front, and whether it has a back.
uniform ivec2 cg_slab_ends;

bool cg_is_in_slab() {
    // The margin covers the rounding between the program that peeled a depth and this one.
    float depth = gl_FragCoord.z - 2.4e-7 - fwidth(gl_FragCoord.z) / 64.0;
    ivec3 at = ivec3(ivec2(gl_FragCoord.xy), 0);
    return (cg_slab_ends.x == 0 || depth > texelFetch(cg_slab_front, at, 0).r)
        && (cg_slab_ends.y == 0 || depth <= texelFetch(cg_slab_back, at, 0).r);
}
#else
bool cg_is_in_slab() {
    return true;
}
#endif
