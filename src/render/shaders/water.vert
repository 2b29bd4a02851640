uniform mat4 to_clip, from_box;

layout(location = 0) in vec3 in_box;
layout(location = 1) in vec3 outward;

out vec3 point, facing;

void main() {
    point = (from_box * vec4(in_box, 1.0)).xyz;
    facing = mat3(from_box) * outward;
    gl_Position = to_clip * vec4(point, 1.0);
}
