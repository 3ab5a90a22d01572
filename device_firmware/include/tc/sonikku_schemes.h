/* The Sonikku family. Included by transcipher.h. */
#ifndef TC_SONIKKU_SCHEMES_H
#define TC_SONIKKU_SCHEMES_H

#define TC_SONIKKU_AEADS(X)
#define TC_SONIKKU_MACS(X)

#endif
