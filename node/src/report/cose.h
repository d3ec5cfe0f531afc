/* The numbers of COSE_Sign1 (RFC 9052) that reports are written and read with. */
#ifndef MOTESEAL_COSE_H
#define MOTESEAL_COSE_H

#define SIGN1_TAG 18

#define ALGORITHM_LABEL 1
#define ALGORITHM_ES256 (-7)
#define ALGORITHM_PRIVATE (-65536L) /* those below this are for private use */

#define CONTENT_TYPE_LABEL 3
#define SENML_CBOR 112

#endif
