// Brings a sheet into the display's range, so that fresh ink glows white.
#version 150
uniform samplerRect fs_decal;
in vec2 texel;
out vec4 outColor0;

void main() {
    outColor0 = vec4(1.0 - exp(-texture(fs_decal, texel).rgb), 1.0);
}
