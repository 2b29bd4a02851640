uniform sampler2D scene_colors;

out vec4 pixel;

void main() {
    pixel = texelFetch(scene_colors, ivec2(gl_FragCoord.xy), 0);
}
