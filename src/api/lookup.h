/* A value of the model by its place in the JSON, such as "runs/0/kernels/3/name". */
#ifndef XF_API_LOOKUP_H
#define XF_API_LOOKUP_H

#include "model/schema.h"

/* It allocates nothing. A place that does not exist is a usage error. */
xplanefix_status xf_look_up(const xf_schema *schema, const void *row, const char *key, xplanefix_value *value,
                            xplanefix_error *error);

#endif
