/* A cast is planned once for a pair of schemas, as a tree of steps, and then run on each batch. */
#ifndef MINI_CAST_PLAN_H
#define MINI_CAST_PLAN_H

#include "cast/cast.h"

/* What a step does, and what its `inner` steps are. */
typedef enum mini_cast_action {
  MINI_CAST_NULLS,      /* makes nulls; `from`, unless it is NULL, must hold nothing else */
  MINI_CAST_DECODE,     /* looks values up in a dictionary or in runs; one step, for those values */
  MINI_CAST_DICTIONARY, /* one step, from `from` itself to the values of `to` */
  MINI_CAST_STRUCT,     /* a step for each member of `to` */
  MINI_CAST_LIST,       /* one step, for the items */
  MINI_CAST_INTERVAL,   /* splits an interval into the members of `to` */
  MINI_CAST_BOOL,
  MINI_CAST_BYTES, /* strings and binary of any kind, and fixed-width values that stay as they are
                    */
  MINI_CAST_NUMBER,
  MINI_CAST_JSON
} mini_cast_action;

typedef struct mini_cast_step {
  mini_cast_action action;
  bool same; /* the host's array will do as it is */
  const mini_field *from;
  const mini_field *to;
  struct mini_cast_step *inner;
} mini_cast_step;

struct mini_cast {
  mini_arena arena; /* holds this, the steps and the tree of given fields */
  mini_cast_step root;
};

/* A type for messages. Use as `mini_type_name(field).text`. */
typedef struct mini_type_text {
  char text[128];
} mini_type_text;
mini_type_text mini_type_name(const mini_field *field);

#endif
