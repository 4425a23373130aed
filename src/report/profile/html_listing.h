/* A Listing as a profile's page holds it: only what the page draws, and of a long method only the
 * surroundings of its findings and of its hottest instructions. web/documents.d.ts has the fields.
 */
#pragma once

#include <jansson.h>

#include "listing/listing.h"

json_t *html_listing_json(const Listing *listing);
