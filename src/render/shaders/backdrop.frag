out vec4 pixel;

void main() {
    pixel = vec4(backdrop() + dither(), 1.0);
}
