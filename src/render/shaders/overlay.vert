// All lengths are in pixels of the picture, from its top left corner.
uniform vec2 picture_size;

layout(location = 0) in vec4 quad_box;
layout(location = 1) in vec4 quad_clip;
layout(location = 2) in vec4 quad_color;
layout(location = 3) in vec4 quad_source;
layout(location = 4) in vec4 quad_shape;

flat out vec4 box, paint, source, shape;
out vec2 place;

void main() {
    box = quad_box;
    paint = quad_color;
    source = quad_source;
    shape = quad_shape;
    place = clamp(mix(box.xy, box.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1)), quad_clip.xy, quad_clip.zw);
    gl_Position = vec4((place / picture_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
