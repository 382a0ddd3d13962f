#include "opencl/state/kept_answers.h"

/* An answer is this, the kernel's name, and the value. */
struct answer_head {
    uint32_t topic;
    uint32_t name;
    uint32_t argument;
    int32_t status;
    uint32_t kernel_size;
    uint32_t value_size;
};

static const char *kernel_of(struct question question)
{
    return question.kernel ? question.kernel : "";
}

void kept_answers_add(struct text *answers, struct question question, cl_int status,
                      const struct text *value)
{
    struct answer_head head = {question.topic,
                               question.name,
                               question.argument,
                               .status = status,
                               .kernel_size = (uint32_t)strlen(kernel_of(question)),
                               .value_size = (uint32_t)value->length};
    text_append(answers, &head, sizeof head);
    text_add(answers, kernel_of(question));
    text_append(answers, text_string(value), value->length);
    answers->failed |= value->failed;
}

bool kept_answers_find(const struct text *answers, struct question question, cl_int *status,
                       struct text *value)
{
    struct answer_head head;
    for (size_t at = 0; answers->length - at >= sizeof head;) {
        memcpy(&head, answers->data + at, sizeof head);
        at += sizeof head;
        if ((uint64_t)head.kernel_size + head.value_size > answers->length - at)
            return false;
        const char *kernel = answers->data + at;
        if (head.topic == question.topic && head.name == question.name &&
            head.argument == question.argument && head.kernel_size == strlen(kernel_of(question)) &&
            memcmp(kernel, kernel_of(question), head.kernel_size) == 0) {
            *status = head.status;
            text_append(value, kernel + head.kernel_size, head.value_size);
            return true;
        }
        at += head.kernel_size + head.value_size;
    }
    return false;
}
