#version 330
uniform vec4 top, bottom;
in float height;
out vec4 pixel;

void main() {
    // Under half a step of noise hides the bands of a dark gradient, and leaves a plain colour exact.
    float noise = (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) * 0.9 / 255.0;
    pixel = vec4(mix(bottom.rgb, top.rgb, height) + noise, 1.0);
}
